<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="/">
    <xsl:for-each-group select="a/b" group-by="@x">.</xsl:for-each-group>
  </xsl:template>
</xsl:stylesheet>
