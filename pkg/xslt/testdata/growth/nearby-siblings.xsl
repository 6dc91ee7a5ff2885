<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="b">
    <xsl:variable name="n" select="count(@x) + 1"/>
    <xsl:value-of select="following-sibling::*[position() &lt; 3]/@x"/>
    <xsl:value-of select="preceding-sibling::*[position() &lt;= $n]/@x"/>
    <xsl:value-of select="following-sibling::b[$n]/@x"/>
  </xsl:template>
</xsl:stylesheet>
