<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="/">
    <xsl:for-each select="reverse(a/b)">
      <xsl:number level="multiple" count="*"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
